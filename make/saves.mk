# saves/migrations.c takes in the SQL files through the assembler, where ccache cannot see them.

MIGRATION_OBJECTS := $(patsubst %,%/obj/saves/migrations.o,build build/sanitize build/fuzz)
$(MIGRATION_OBJECTS): $(wildcard saves/migrations/*.sql)
$(MIGRATION_OBJECTS): CCACHE :=
