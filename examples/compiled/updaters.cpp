// The updaters, the searches, the held-out estimate and the EM objective.
#define CANDOR_EXTERN_UPDATERS
#include "compiled/instances.hpp"
