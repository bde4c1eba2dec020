// An array of COUNT buffers. A case picks one with x, and an item with y.
#extension GL_EXT_nonuniform_qualifier : require
#include "cases.glsl"
struct Item { uint id; uvec2 pair; };
layout(set = 1, binding = 2) buffer Items { uint visits; uint mark; Item items[]; } buffers[COUNT];

void main() {
    uint chosen = nonuniformEXT(c.x);
    Item item = buffers[chosen].items[c.y];
    put(item.id); put(item.pair); put(buffers[chosen].items.length()); put(buffers[0].items[c.y].id);
    atomicOr(buffers[chosen].visits, 1 << c.y);
    buffers[chosen].mark = 500 + chosen;
}
