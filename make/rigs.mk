# Programs that tests drive, and a library that one preloads: tests/rigs/NAME.c.

RIGS := build/sanitize/rigs/room_rig build/rigs/lockstep_rig build/wasm/rigs/lockstep_rig.wasm
test-programs: $(RIGS) build/rigs/far_peers.so

build/rigs/%.so: tests/rigs/%.c | $(call setup_for,build)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_CFLAGS) $(call features_for,$<) $(CFLAGS) -shared -fPIC $< -o $@

build/rigs/%: build/obj/tests/rigs/%.o build/libroomkeep.a
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

build/sanitize/rigs/%: build/sanitize/obj/tests/rigs/%.o build/sanitize/libroomkeep.a
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

build/wasm/rigs/%.wasm: build/wasm/obj/tests/rigs/%.o $(WASM_OBJECTS) $(LUA_PARTS:%=$(LUA_FOLDER)/%.o)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(WASM_CC) $(WASM_TARGET) -mexec-model=reactor -Wl,--export-table,--export=malloc \
	  -Wl,--stack-first,-z,stack-size=1048576 $^ -o $@
