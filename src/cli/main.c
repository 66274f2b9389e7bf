#include "cli/imugi.h"

int main(int count, char **arguments) { return imugi_main(count, arguments); }
