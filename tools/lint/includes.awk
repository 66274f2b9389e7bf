# Includes point one way: a file under src/ may include headers of its own layer and of those below it.
BEGIN {
    count = split("base object syntax compiler vm jit runtime modules capi cli", layers, " ")
    for (i = 1; i <= count; i++) height[layers[i]] = i
}

/^#include "[a-z]+\// {
    split(FILENAME, path, "/")
    split($2, header, /["\/]/)
    if (header[2] in height && height[header[2]] > height[path[2]]) {
        printf "%s:%d: %s includes %s, a higher layer\n", FILENAME, FNR, path[2], header[2]
        failed = 1
    }
}

END { exit failed }
