/* Which services a request or a push is about, for its user's grants. */
#include "state.h"

bool nacre_naming_may(const nacre_node *node, const nacre_request *request, const nacre_service_name *name)
{
    return nacre_may(node, request, name->space, name->group, name->name);
}

bool nacre_naming_permits_service(const nacre_node *node, const nacre_request *request)
{
    nacre_service_name name = nacre_service_name_complete(request->naming.service);
    return nacre_naming_may(node, request, &name);
}

nacre_want nacre_naming_want_to_read(const nacre_service_name *name)
{
    return (nacre_want){NACRE_REALM_NAMING, false, name->space, name->group, name->name, false};
}
