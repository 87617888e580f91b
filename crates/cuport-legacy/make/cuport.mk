# Read before every Makefile. make tries this rule for an include that it has not found.
%/common/common.mk:
	@echo "cuport: $@ does not exist; give make the SDK's variable (as in make SDK=\$$CUPORT_SDK) with the value $$CUPORT_SDK" >&2; false

# make's built-in rules would link a program named k.cu from a newer k.cu.cpp, over the source.
%.cu:
