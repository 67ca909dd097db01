# Compiles the benchmark's own programs, and then stamps them. STEP is how much the stamp reads, in hundreds of bytes.
OBJECTS = $(foreach level,0 2,$(foreach name,archiver indexer shipper solver,$(name).$(level).o))

stamp: $(OBJECTS)
	head -c $(STEP)00 /dev/zero | sha256sum - $^ >$@

%.0.o: %.c
	$(CC) -D_GNU_SOURCE -g -c $< -o $@

%.2.o: %.c
	$(CC) -D_GNU_SOURCE -g -O2 -c $< -o $@
