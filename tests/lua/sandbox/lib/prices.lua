return { pebble = 3 }
