/* The methods of a test's room that stand in for the backend. */
#pragma once

#include "tools/test/suite.h"

int rk_test_mail(lua_State *lua);
int rk_test_published(lua_State *lua);
