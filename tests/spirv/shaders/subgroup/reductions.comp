#version 450
#extension GL_GOOGLE_include_directive : require
#include "subgroups.glsl"

#define EACH_SCOPE(OP, x, PUT) \
    PUT(subgroup##OP(x)); PUT(subgroupInclusive##OP(x)); PUT(subgroupExclusive##OP(x)); PUT(subgroupClustered##OP(x, 4));
#define ARITHMETIC(x, PUT) EACH_SCOPE(Add, x, PUT) EACH_SCOPE(Mul, x, PUT) EACH_SCOPE(Min, x, PUT) EACH_SCOPE(Max, x, PUT)
#define BITWISE(x, PUT) EACH_SCOPE(And, x, PUT) EACH_SCOPE(Or, x, PUT) EACH_SCOPE(Xor, x, PUT)
#define put_extended(x) put_long(int64_t(x))
#define put_real(x) put_double(double(x))

void main() {
    if (c.y == 0) return;
    int x = int(c.x);
    ARITHMETIC(int8_t(x), put_extended) BITWISE(int8_t(x), put_extended)
    ARITHMETIC(x, put_extended) BITWISE(x, put_extended)
    ARITHMETIC(uint(x), put_extended) BITWISE(uint(x), put_extended)
    ARITHMETIC(int64_t(x), put_extended) BITWISE(int64_t(x), put_extended)
    ARITHMETIC(uint64_t(int64_t(x)), put_extended) BITWISE(uint64_t(int64_t(x)), put_extended)
    ARITHMETIC(float(x), put_real) ARITHMETIC(double(x), put_real)
    BITWISE(x < 0, put)
}
