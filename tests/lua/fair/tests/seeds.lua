-- The seeds that each property is tried with. `make soak` puts more in their place.
return { first = 1, count = 8 }
