# The JSON Schemas in schema/ come from the loader's shapes. A test fails while they are stale.

.PHONY: schema
schema: build/roomkeep ## Write schema/*.schema.json again, after a change to game.json's shapes
	$(Q)mkdir -p build/schema && echo '{"name": "any"}' >build/schema/game.json
	$(Q)build/roomkeep types build/schema >/dev/null
	cp build/schema/types/*.schema.json schema/
