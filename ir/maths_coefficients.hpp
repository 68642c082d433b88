// Minimax polynomials for maths.cpp, lowest power first. Written by tools/derive_coefficients.py: do not edit.
#pragma once

#include <array>

// clang-format off
namespace weft::ir::maths::coefficients {

/// exp(r / 2) = 1 + r P(r). Costs a relative error of 6.3e-09.
inline constexpr std::array exp_f32{
    0.5,
    0.1249999850988388,
    0.020833151414990425,
    0.002604267094284296,
    0.00026152134523727,
    2.1593834389932454e-05,
};

/// exp(r / 2) = 1 + r P(r). Costs a relative error of 7.4e-18.
inline constexpr std::array exp_f64{
    0.5,
    0.12500000000000028,
    0.020833333333333065,
    0.0026041666666580033,
    0.0002604166666711452,
    2.1701388974996538e-05,
    1.5500991824846142e-06,
    9.688083123541313e-08,
    5.382337012595531e-09,
    2.6982759473422653e-10,
    1.22097534092949e-11,
};

/// 2 atanh(s) = 2 s - s^3 P(s^2). Costs a relative error of 1.5e-07.
inline constexpr std::array log_f32{
    -0.6665562391281128,
    -0.41201919317245483,
};

/// 2 atanh(s) = 2 s - s^3 P(s^2). Costs a relative error of 1.9e-16.
inline constexpr std::array log_f64{
    -0.666666666665875,
    -0.40000000052132884,
    -0.2857141715178269,
    -0.22223370181754654,
    -0.18123689114732508,
    -0.16819285221653957,
};

/// r / tanh(r) = 1 + r^2 P(r^2). Costs a relative error of 2.2e-09.
inline constexpr std::array tanh_f32{
    0.33333250880241394,
    -0.022133702412247658,
};

/// r / tanh(r) = 1 + r^2 P(r^2). Costs a relative error of 8.6e-19.
inline constexpr std::array tanh_f64{
    0.33333333333333204,
    -0.022222222221609925,
    0.002116402022526727,
    -0.0002116339320673729,
    2.1187000437264617e-05,
};

/// -log(erfc(a)) / 2 = a / 2 + a P(a). Costs a relative error of 3.9e-08.
inline constexpr std::array erf_f32{
    0.0641896054148674,
    0.31830811500549316,
    0.05140862986445427,
    -0.009666155092418194,
    0.00011157470726175234,
    0.0006190557032823563,
    -0.0001880767085822299,
    2.005039459618274e-05,
};

/// -log(erfc(a)) / 2 = a / 2 + a P(a). Costs a relative error of 8.7e-17.
inline constexpr std::array erf_f64{
    0.06418958354775624,
    0.31830988618380907,
    0.05138630164984031,
    -0.009564223477223544,
    -0.00010459766634300207,
    0.0008481056328540589,
    -0.00029507515081478975,
    1.2983380910925464e-05,
    3.213109792802631e-05,
    -1.4636740483414244e-05,
    1.3635645009033032e-06,
    1.818871624050523e-06,
    -1.2452470073570988e-06,
    4.4667594527336584e-07,
    -9.723711487293134e-08,
    8.301590253911648e-09,
    2.594370455449989e-09,
    -1.2619081590515548e-09,
    2.8300290198822073e-10,
    -4.0079982730622994e-11,
    3.660657395469428e-12,
    -1.985573824381823e-13,
    4.887053448766929e-15,
};

inline constexpr double ln2_high_f32 = 0.693115234375, ln2_low_f32 = 3.1946184945309415e-05;
inline constexpr double ln2_high_f64 = 0.6931471805601177, ln2_low_f64 = -1.7239444525614835e-13;

}  // namespace weft::ir::maths::coefficients
// clang-format on
