#include "cli/command.h"
#include "host/process.h"

int main(int argc, char **argv)
{
    process_prepare();
    return (int)command_run(argc > 0 ? argv + 1 : argv);
}
