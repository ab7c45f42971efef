#pragma once

#define RK_VERSION "0.1.0"
