// Generates the tables of src/object/unicode/tables.h from the Unicode Character Database, and those of
// src/modules/cjk/charsets.h from iconv.
//
//     unicode FOLDER
//
// Characters added after the version that Python 3.12 knows are left out, so a newer database serves too.
#include <err.h>
#include <stdlib.h>

#include "database.h"

int main(int count, char **arguments) {
    if (count != 2) errx(EXIT_FAILURE, "usage: unicode FOLDER");
    database_folder = arguments[1];
    Rows data = read_known_rows("UnicodeData.txt");
    write_characters(&data);
    write_properties(&data);
    write_names(&data);
    write_charsets();
    return EXIT_SUCCESS;
}
