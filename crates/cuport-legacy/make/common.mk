# Stands in for the SDK's common.mk. It builds $(EXECUTABLE) in the current folder, or in $(BINDIR).

NVCC    ?= nvcc
SRCDIR  ?=
BINDIR  ?= .
OBJDIR  ?= obj
PTXDIR  ?= data
TARGET  ?= $(BINDIR)/$(EXECUTABLE)

# Every file is built for today's GPUs, whichever old one its variable names.
CUDA_SOURCES := $(CUFILES) $(foreach name,$(filter CUFILES_sm_%,$(.VARIABLES)),$($(name)))
CXX_SOURCES  := $(CCFILES) $(CPPFILES)
OBJS         += $(patsubst %,$(OBJDIR)/%.o,$(notdir $(CUDA_SOURCES) $(CXX_SOURCES) $(CFILES)))
MODULES      := $(patsubst %.cu,$(PTXDIR)/%.ptx,$(PTXFILES)) $(patsubst %.cu,$(PTXDIR)/%.cubin,$(CUBINFILES))
vpath %.cu $(SRCDIR) $(dir $(CUDA_SOURCES))
vpath %.cpp $(SRCDIR) $(dir $(CXX_SOURCES))
vpath %.c $(SRCDIR) $(dir $(CFILES))

wanted = $(if $(filter 1,$($1)),$2)
COMMONFLAGS += $(INCLUDES) -I. -DUNIX $(if $(filter 1,$(dbg)),-g -D_DEBUG,-O2)
NVCCFLAGS   += $(CUDACCFLAGS) $(call wanted,fastmath,-use_fast_math) $(if $(maxregisters),-maxrregcount=$(maxregisters))
LIB         += $(call wanted,USEGLLIB,-lGL -lGLU -lGLEW) $(call wanted,USEGLUT,-lglut) $(call wanted,USECUFFT,-lcufft) \
               $(call wanted,USECUBLAS,-lcublas) $(call wanted,USECUSPARSE,-lcusparse) $(call wanted,USECURAND,-lcurand) \
               -lcutil -lshrutil

# What a sample lists as its dependencies need not exist.
DEPENDENCIES := $(wildcard $(CU_DEPS) $(CUDEPS) $(C_DEPS) $(addprefix $(SRCDIR),*.h *.cuh *.cu) inc/*)

$(TARGET): $(OBJS) $(MODULES)
	@mkdir -p $(@D)
	$(CXX) -o $@ $(OBJS) -Wl,--as-needed $(LIB) $(LINKFLAGS) $(LDFLAGS) -lcudart -lcuda -lpthread -ldl

$(OBJDIR)/%.cu.o: %.cu $(DEPENDENCIES)
	@mkdir -p $(@D)
	$(NVCC) $(NVCCFLAGS) $(COMMONFLAGS) -c -o $@ $<

$(OBJDIR)/%.cpp.o: %.cpp $(DEPENDENCIES)
	@mkdir -p $(@D)
	$(NVCC) $(addprefix -Xcompiler=,$(CXXFLAGS)) $(COMMONFLAGS) -c -o $@ $<

$(OBJDIR)/%.c.o: %.c $(DEPENDENCIES)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -g1 $(CFLAGS) $(COMMONFLAGS) -c -o $@ $<

$(PTXDIR)/%.ptx $(PTXDIR)/%.cubin: %.cu $(DEPENDENCIES)
	@mkdir -p $(@D)
	$(NVCC) $(NVCCFLAGS) $(COMMONFLAGS) -ptx -o $@ $<

.PHONY: clean
clean:
	rm -f $(OBJS) $(MODULES) $(TARGET)
