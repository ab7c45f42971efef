/* state.c alone includes this. */
#pragma once

#include "world/aside.h"
#include "world/budget.h"
#include "world/world.h"
#include "world/world_data.h"
