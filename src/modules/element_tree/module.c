// The _elementtree module, whose classes take the place of those in xml.etree.ElementTree.
#include "object/module.h"

#include "modules/element_tree/element_tree.h"
#include "modules/module_exception.h"
#include "object/upcalls.h"

Type *xml_parse_error;

static Value element_tree_populate(Thread *t, Value module) {
    TRY_DISCARD(import_module(t, "pyexpat"));  // Which loads Expat.
    TRY(module_add_type(t, module, &element_type));
    TRY(module_add_type(t, module, &tree_builder_type));
    TRY(module_add_type(t, module, &tree_parser_type));
    return module_add_exception(t, module, "xml.etree.ElementTree.ParseError", &syntax_error_type, &xml_parse_error);
}

static const Method element_tree_functions[] = {
    {"SubElement(parent, tag, attrib: dict = ?, /, **extra)", element_add_child,
     "Make an element, add it to parent and return it.", WORDING_TAKES},
    {"_set_factories(comment_factory, pi_factory, /)", tree_builder_set_factories,
     "Set what a TreeBuilder makes comments and processing instructions with, and return the former pair."},
    {0},
};

NATIVE_MODULE(_elementtree, .doc = "The elements, tree builder and parser of ElementTree, written in C.",
              .functions = element_tree_functions, .populate = element_tree_populate);
