# Writes generator_identity.cpp, which holds a digest of SOURCES.

foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} digest)
  string(SHA256 identity "${identity}${digest}")
endforeach()
file(WRITE generator_identity.cpp "#include \"jit/generator_identity.hpp\"
const char* const weft::compiler::generator_identity = \"${identity}\";
")
