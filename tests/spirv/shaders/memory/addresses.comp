#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference2 : require
#include "cases.glsl"
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; uint value; uint visits; };
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };

void main() {
    uint64_t address = pack64(c.xy);
    uint digits = 0;
    for (Node node = Node(address); uint64_t(node) != 0; node = node.next) {
        digits = digits * 10 + node.value;
        atomicOr(node.visits, 1 << c.z);
    }
    put(digits); put(Words(address).words[c.z]); put((Node(address) + 1).value); put_long(uint64_t(Node(address) - 1));
}
