/* Between the registry's types and proto/naming.proto. Every result borrows its texts. */
#ifndef NACRE_NODE_NAMING_MESSAGES_H
#define NACRE_NODE_NAMING_MESSAGES_H

#include <nacre/service.h>

#include "naming.pb-c.h"

Nacre__Naming__ServiceName nacre_service_name_to_wire(const nacre_service_name *name);
nacre_service_name nacre_service_name_from_wire(const Nacre__Naming__ServiceName *name);

Nacre__Naming__Instance nacre_instance_to_wire(const nacre_instance *instance);
nacre_instance nacre_instance_from_wire(const Nacre__Naming__Instance *instance);

Nacre__Naming__Override nacre_override_to_wire(const nacre_override *override);
nacre_override nacre_override_from_wire(const Nacre__Naming__Override *override);

Nacre__Naming__Checker nacre_checker_to_wire(const nacre_checker *checker);
nacre_checker nacre_checker_from_wire(const Nacre__Naming__Checker *checker);

/* Both leave the checkers out. */
Nacre__Naming__Settings nacre_service_settings_to_wire(const nacre_service_settings *settings);
nacre_service_settings nacre_service_settings_from_wire(const Nacre__Naming__Settings *settings);

#endif
