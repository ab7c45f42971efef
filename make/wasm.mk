# The pure layers and Lua as one wasm module, which the page predicts with.

WASM_CC ?= clang
WASI_SYSROOT ?= /usr
WASM_TARGET := --target=wasm32-wasi --sysroot=$(WASI_SYSROOT)
WASM_CFLAGS := $(WASM_TARGET) -Os -ffp-contract=off

LUA_FOLDER := build/wasm/lua
# All but the libraries that reach outside: io, os and package.
LUA_PARTS := lapi lauxlib lbaselib lcode lcorolib lctype ldblib ldebug ldo ldump lfunc lgc llex \
  lmathlib lmem lobject lopcodes lparser lstate lstring lstrlib ltable ltablib ltm lundump \
  lutf8lib lvm lzio
# LUA_COMPAT_5_3 is how Debian builds the room's Lua.
LUA_CFLAGS := -DLUA_COMPAT_5_3 -D_WASI_EMULATED_SIGNAL -D_WASI_EMULATED_PROCESS_CLOCKS \
  -Imake/wasm -include make/wasm/lua_wasm.h

WASM_OBJECTS := $(patsubst %.c,build/wasm/obj/%.o,$(call files_under,$(PURE_FOLDERS),*.c))

$(LUA_FOLDER)/lua.h: | $(call setup_for,build)
	$(call say,FETCH,$(@D))
	$(Q)scripts/fetch-lua $(@D)

$(LUA_FOLDER)/%.o: $(LUA_FOLDER)/lua.h $(wildcard make/wasm/*.h)
	$(call say,WASM,$@)
	$(Q)$(CCACHE) $(WASM_CC) $(WASM_CFLAGS) $(LUA_CFLAGS) -c $(@:.o=.c) -o $@

build/wasm/obj/%.o: %.c | $(LUA_FOLDER)/lua.h
	$(call say,WASM,$@)
	@mkdir -p $(@D)
	$(Q)$(CCACHE) $(WASM_CC) $(WASM_CFLAGS) $(BASE_CFLAGS) -isystem $(LUA_FOLDER) -MMD -MP -c $< -o $@

# The stack lies first in memory, so that overflowing it traps instead of overwriting data.
client/dist/predict.wasm: $(WASM_OBJECTS) $(LUA_PARTS:%=$(LUA_FOLDER)/%.o)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(WASM_CC) $(WASM_TARGET) -mexec-model=reactor -Wl,--export-table,--strip-all \
	  -Wl,--export=malloc,--export=free -Wl,--stack-first,-z,stack-size=1048576 $^ -o $@
	@chmod a-x $@

-include $(call files_under,build/wasm/obj,*.d)
