# `make` builds build/roomkeep; `make help` lists the rest. Each topic has a file in make/.

JOBS ?= $(shell nproc)
ifneq ($(filter clean,$(MAKECMDGOALS)),)
  JOBS := 1
endif
ifeq ($(MAKELEVEL),0)
  MAKEFLAGS += -j$(JOBS) -l$(JOBS)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

# V=1 shows whole commands.
Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-7s %s\n' '$1' '$2')

# $(call files_under,FOLDERS,PATTERN)
files_under = $(sort $(if $(wildcard $1),$(shell find $(wildcard $1) -type f -name '$2')))

include $(patsubst %,make/%.mk,setup client native wasm test rigs lint bench install schema)

.PHONY: all run clean help
all: build/roomkeep $(CLIENT_FILES) ## Build the program and the client

GAME ?= games/juice-yard
run: all ## Serve the juice yard, or GAME=FOLDER, with the flags in ARGS='...'
	@build/roomkeep serve '$(GAME)' $(ARGS)

clean: ## Remove everything built
	rm -rf build client/dist

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile make/*.mk | expand -t 16
