/* weft from C, or from any language that can call it: formulas from text, over DLPack tensors. */
#pragma once

#include <stddef.h>

#include <weft/export.hpp>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;
struct DLManagedTensorVersioned;
struct weft_formula;

/* As `weft::formula`, with the default limits. A function here that fails gives null, and `weft_error` says why. */
WEFT_API struct weft_formula* weft_formula_new(const char* text, const char* const* parameters, size_t count);
WEFT_API void weft_formula_free(struct weft_formula* formula);

/* Evaluates the formula into `destination`, by the rules of `assign`, or if that is null into new storage. It gives a
 * tensor over the result, whose deleter the caller must call. It takes over all the tensors that it is given, even if
 * it fails. On a GPU they are all used on `stream`. Many threads may call one formula at once. */
WEFT_API struct DLManagedTensorVersioned* weft_formula_call(const struct weft_formula* formula,
                                                            struct DLManagedTensorVersioned* const* arguments,
                                                            size_t count, struct DLManagedTensorVersioned* destination,
                                                            struct CUstream_st* stream);

/* The message of this thread's latest failure, which lasts until its next. */
WEFT_API const char* weft_error(void);

#ifdef __cplusplus
}
#endif
