// The steps of plan_service(), in their order.
#pragma once

#include "replay/planner.h"

// Fewer exchanges than this with the outside do not make a server.
enum {
	MIN_REQUESTS = 8
};

// requests.c. Adds the requests on sockets.
void find_socket_requests(struct planner *planner);

// annotations.c. Adds regions and spans as requests, and the progress points.
void find_annotated_requests(struct planner *planner);

// inputs.c. Makes the arrivals, with their bounds and gates, and notes which blocks only waited for them.
void find_arrivals(struct planner *planner);

// arrivals.c. Chooses their times.
void time_arrivals(struct service *service, const struct series *series);

// service.c. Makes the replay note the time of the event, and returns where.
uint32_t planner_stamp(struct planner *planner, struct place place);
