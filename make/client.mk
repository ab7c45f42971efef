# The client library and the view kit, as the daemon serves them and as npm packs them.

NODE_MODULES := node_modules/.package-lock.json
NODE_BIN := node_modules/.bin
CLIENT_SOURCES := $(call files_under,client/src,*)
VIEW_SOURCES := $(filter client/src/view/%,$(CLIENT_SOURCES))
CLIENT_FILES := $(addprefix client/dist/,index.js view.js predict.wasm)

$(NODE_MODULES): package-lock.json | $(call setup_for,build)
	$(call say,NPM,node_modules)
	$(Q)npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

client/dist/index.js: $(filter-out $(VIEW_SOURCES),$(CLIENT_SOURCES))
client/dist/view.js: $(CLIENT_SOURCES)
client/dist/index.js client/dist/view.js: scripts/bundle.mjs $(NODE_MODULES)
	$(call say,BUNDLE,$@)
	$(Q)node scripts/bundle.mjs $(basename $(@F))

# What `roomkeep types` hands to a game's editor. Checking them is left to `make client`.
DECLARATIONS := $(patsubst client/src/%.ts,build/declarations/%.d.ts, \
  $(filter-out %.d.ts,$(filter %.ts,$(CLIENT_SOURCES))))
$(DECLARATIONS) &: $(CLIENT_SOURCES) client/tsconfig.json $(NODE_MODULES)
	$(call say,TSC,build/declarations)
	$(Q)$(NODE_BIN)/tsc -p client --noCheck --outDir build/declarations

client/dist/index.d.ts: $(CLIENT_SOURCES) client/tsconfig.json $(NODE_MODULES)
	$(call say,TSC,$@)
	$(Q)$(NODE_BIN)/tsc -p client
	@touch $@

.PHONY: client
client: $(CLIENT_FILES) client/dist/index.d.ts ## Build client/dist with its type declarations
