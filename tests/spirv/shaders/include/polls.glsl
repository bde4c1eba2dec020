// A loop that reads one word until it changes. WAY chooses how the word is declared.
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(constant_id = 0) const uint WAY = 0;
layout(buffer_reference) buffer Pointee { volatile uint word; };
layout(binding = 0) buffer Plain { uint word; Pointee address; } plain;
layout(binding = 1) volatile buffer Volatile { uint word; } volatile_buffer;
layout(binding = 2) coherent buffer Coherent { uint word; } coherent_buffer;
layout(binding = 3) readonly volatile buffer ReadOnly { uint word; } read_only;
layout(binding = 4, r32ui) uniform volatile uimage2D volatile_image;
layout(binding = 5, r32ui) uniform coherent readonly uimage2D coherent_image;
layout(binding = 6, r32ui) uniform uimage2D plain_image;

uint read() {
    switch (WAY) {
    case 0: return plain.word;
    case 1: return imageLoad(plain_image, ivec2(0)).x;
    case 2: return volatile_buffer.word;
    case 3: return coherent_buffer.word;
    case 4: return read_only.word;
    case 5: return imageLoad(volatile_image, ivec2(0)).x;
    case 6: return imageLoad(coherent_image, ivec2(0)).x;
    default: return plain.address.word;
    }
}

void main() {
    while (read() == 0) {}
    plain.word = 1;
}
