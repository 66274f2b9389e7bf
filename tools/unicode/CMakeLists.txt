set(UNICODE_DATA /usr/share/unicode CACHE PATH "The folder of the Unicode Character Database")
add_generator(unicode OUTPUTS unicode_characters.c unicode_properties.c unicode_names.c cjk_charsets.c
              ARGUMENTS "${UNICODE_DATA}")
