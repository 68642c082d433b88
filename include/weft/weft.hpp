// The whole of weft's C++ interface.
#pragma once

#include <weft/accuracy.hpp>
#include <weft/device.hpp>
#include <weft/dtype.hpp>
#include <weft/error.hpp>
#include <weft/eval.hpp>
#include <weft/expr.hpp>
#include <weft/factories.hpp>
#include <weft/formula.hpp>
#include <weft/functions.hpp>
#include <weft/index.hpp>
#include <weft/indexing.hpp>
#include <weft/jit.hpp>
#include <weft/matmul.hpp>
#include <weft/random.hpp>
#include <weft/reduce.hpp>
#include <weft/reductions.hpp>
#include <weft/script.hpp>
#include <weft/settings.hpp>
#include <weft/shape.hpp>
#include <weft/sorting.hpp>
#include <weft/stats.hpp>
#include <weft/tensor.hpp>
#include <weft/views.hpp>
