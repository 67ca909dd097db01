#include "sql/query.h"
