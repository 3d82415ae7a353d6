// The target's matrix instruction for a type where it has one, and otherwise the VALU.
#pragma once

#include "mfma.h"
#include "valu.h"
#include "wmma.h"

namespace gemm {

template <class Instruction>
concept Exists = requires { typename Instruction::Operand; };

template <class T>
using Best = Choose<Exists<Mfma<T>>, Mfma<T>, Choose<Exists<Wmma<T>>, Wmma<T>, Valu<T>>>;

}  // namespace gemm
