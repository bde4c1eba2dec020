#version 450
// Device addresses, which a module can't mix with logical addressing.
// entry points: follow_list.comp
#extension GL_EXT_buffer_reference : require
layout(binding = 0) buffer Output { uint words[]; };
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
layout(push_constant) uniform Push { Node head; };

// Reports and doubles the value in each of three nodes.
void main() {
    Node node = head;
    for (int i = 0; i < 3; i++) {
        words[i] = node.value;
        node.value *= 2;
        node = node.next;
    }
}
