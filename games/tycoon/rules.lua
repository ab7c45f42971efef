-- A burger diner. Food goes from the cookers to the counter, customers pay into the till, and the
-- coins buy more cookers, workers and upgrades.

require("diner.kitchen")
require("diner.customers")
require("diner.workers")
require("diner.money")
