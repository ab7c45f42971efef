std = "lua54"
max_line_length = 120
codes = true
-- A callback names the arguments it is given, used or not.
unused_args = false
read_globals = { "game" }
exclude_files = { "build", "**/node_modules" }

files["server/tools/types/declarations"] = { allow_defined = true, globals = { "game" }, ignore = { "131", "142", "211", "241" } }
files["**/tests/**"] = { read_globals = { "test", "expect", "open", "null" } }
