# Builds the driver, and each port for 8 and 16 lanes: make [ISPC=PATH] [OUT=DIR]
ISPC ?= ispc
OUT ?= out
ISPC_FLAGS ?= -O2 --pic --wno-perf
NAMES := $(basename $(wildcard *.ispc))

all: $(OUT)/isrun $(NAMES:%=$(OUT)/%-x8.so) $(NAMES:%=$(OUT)/%-x16.so)

$(OUT)/isrun: isrun.c ../common.h | $(OUT)
	$(CC) -O2 -Wall -Wextra -o $@ $< -ldl
$(OUT)/%-x8.o: %.ispc kernel.isph | $(OUT)
	$(ISPC) $(ISPC_FLAGS) --target=avx2-i32x8 -o $@ $<
$(OUT)/%-x16.o: %.ispc kernel.isph | $(OUT)
	$(ISPC) $(ISPC_FLAGS) --target=avx2-i32x16 -o $@ $<
%.so: %.o
	$(CC) -shared -o $@ $< -lm
$(OUT):
	mkdir -p $@
