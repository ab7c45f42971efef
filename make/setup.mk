# Each kind of work first installs what it is missing. SETUP=0 turns that off.

SETUP ?= 1
export PATH := $(CURDIR)/build/bin:$(PATH):/usr/sbin

# $(call setup_for,PURPOSE), as an order-only prerequisite.
setup_for = $(if $(filter 1,$(SETUP)),build/setup/$1.ok)

build/setup/%.ok: scripts/setup
	@mkdir -p $(@D)
	$(Q)flock $(@D) scripts/setup $*
	@touch $@
