// Marks the symbols that libweft exports.
#pragma once

#define WEFT_API __attribute__((visibility("default")))
