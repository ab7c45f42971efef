# The client library and the view kit, as the daemon serves them and as npm packs them.

NODE_MODULES := node_modules/.package-lock.json
NODE_BIN := node_modules/.bin
CLIENT_SOURCES := $(call files_under,client/src,*)
REACT_SOURCES := $(filter client/src/react/%,$(CLIENT_SOURCES))
SERVED_SOURCES := $(filter-out $(REACT_SOURCES),$(CLIENT_SOURCES))
THREE_FILES := $(addprefix client/dist/three/,three.js $(addprefix addons/, \
  loaders/DRACOLoader.js loaders/KTX2Loader.js libs/meshopt_decoder.module.js \
  libs/draco/gltf/draco_wasm_wrapper.js libs/draco/gltf/draco_decoder.wasm \
  libs/basis/basis_transcoder.js libs/basis/basis_transcoder.wasm))
CLIENT_FILES := $(addprefix client/dist/,index.js view.js predict.wasm) $(THREE_FILES)

$(NODE_MODULES): package-lock.json | $(call setup_for,build)
	$(call say,NPM,node_modules)
	$(Q)npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

client/dist/index.js: $(filter-out client/src/view/%,$(SERVED_SOURCES))
client/dist/view.js: $(SERVED_SOURCES)
client/dist/index.js client/dist/view.js: scripts/bundle.mjs $(NODE_MODULES)
	$(call say,BUNDLE,$@)
	$(Q)node scripts/bundle.mjs $(basename $(@F))

$(THREE_FILES) &: scripts/bundle.mjs $(NODE_MODULES)
	$(call say,BUNDLE,client/dist/three)
	$(Q)node scripts/bundle.mjs three

client/dist/package/view.js: $(CLIENT_SOURCES) scripts/bundle.mjs $(NODE_MODULES)
	$(call say,BUNDLE,$(@D))
	$(Q)node scripts/bundle.mjs package

# What `roomkeep types` hands to a game's editor. Checking them is left to `make client`.
DECLARATIONS := $(patsubst client/src/%.ts,build/declarations/%.d.ts, \
  $(filter-out %.d.ts,$(filter %.ts,$(SERVED_SOURCES))))
$(DECLARATIONS) &: $(SERVED_SOURCES) client/tsconfig.json $(NODE_MODULES)
	$(call say,TSC,build/declarations)
	$(Q)$(NODE_BIN)/tsc -p client --noCheck --outDir build/declarations

client/dist/index.d.ts: $(CLIENT_SOURCES) client/tsconfig.json $(NODE_MODULES)
	$(call say,TSC,$@)
	$(Q)$(NODE_BIN)/tsc -p client
	@touch $@

.PHONY: client
client: $(CLIENT_FILES) client/dist/package/view.js client/dist/index.d.ts ## Build client/dist with its type declarations
