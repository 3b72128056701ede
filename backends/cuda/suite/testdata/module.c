// Modules, read from real cubins. The only PTX understood is the gate's.
#include <elf.h>

#include "driver.h"

struct CUmod_st {
  char *image;
  // sections is NULL for PTX.
  Elf64_Shdr *sections;
  Elf64_Sym *symbols;
  char *names;
  int symbolCount;
  // storage holds each variable's memory, by its symbol's index.
  void **storage;
};

#define HEADER(image) ((Elf64_Ehdr *)(image))

static Elf64_Shdr *section(CUmodule m, const char *prefix, const char *suffix) {
  const char *names = m->image + m->sections[HEADER(m->image)->e_shstrndx].sh_offset;
  for (int i = 0; i < HEADER(m->image)->e_shnum; i++) {
    const char *name = names + m->sections[i].sh_name;
    if (!strncmp(name, prefix, strlen(prefix)) && !strcmp(name + strlen(prefix), suffix)) return &m->sections[i];
  }
  return NULL;
}

static int symbol(CUmodule m, const char *name, int type) {
  for (int i = 1; i < m->symbolCount; i++)
    if (ELF64_ST_TYPE(m->symbols[i].st_info) == type && !strcmp(m->names + m->symbols[i].st_name, name)) return i;
  return 0;
}

bool hasVariable(CUmodule m, const char *name) { return symbol(m, name, STT_OBJECT); }

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  drain();
  REQUIRE_CONTEXT();
  CUmodule m = *module = calloc(1, sizeof *m);
  const Elf64_Ehdr *header = image;
  if (memcmp(image, ELFMAG, SELFMAG)) {
    REQUIRE(strstr(image, ".entry"), INVALID_IMAGE);
    m->image = strdup(image);
    return CUDA_SUCCESS;
  }
  REQUIRE(header->e_machine == EM_CUDA, INVALID_IMAGE);
  int sm = (header->e_ident[EI_ABIVERSION] >= 8 ? header->e_flags >> 8 : header->e_flags) & 0xff;
  int own = setting("DOUBLE_SM", 90);
  REQUIRE(sm / 10 == own / 10 && sm <= own, NO_BINARY_FOR_GPU);
  size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
  m->image = memcpy(malloc(size), image, size);
  m->sections = (Elf64_Shdr *)(m->image + header->e_shoff);
  Elf64_Shdr *table = section(m, ".symtab", "");
  m->symbols = (Elf64_Sym *)(m->image + table->sh_offset);
  m->symbolCount = table->sh_size / sizeof(Elf64_Sym);
  m->names = m->image + m->sections[table->sh_link].sh_offset;
  m->storage = calloc(m->symbolCount, sizeof(void *));
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule m) {
  drain();
  REQUIRE_CONTEXT();
  REQUIRE(m->image, INVALID_HANDLE);
  for (int i = 0; i < m->symbolCount; i++)
    if (m->storage[i]) removeRegion(m->storage[i]);
  free(m->image);
  // The handle stays, emptied, so that a later use finds nothing in it.
  memset(m, 0, sizeof *m);
  return CUDA_SUCCESS;
}

// readAttributes takes what concerns the function at a symbol from a .nv.info section.
static void readAttributes(CUfunction f, uint32_t index, Elf64_Shdr *info) {
  const uint8_t *at = (uint8_t *)f->module->image + info->sh_offset, *end = at + info->sh_size;
  for (; at < end; at += 4 + (at[0] == 4 ? *(uint16_t *)(at + 2) : 0)) {
    const uint32_t *words = (uint32_t *)(at + 4);
    if (at[1] == 0x2f && words[0] == index) f->registers = words[1];
    if (at[1] == 0x05) f->maxThreads = words[0] * words[1] * words[2];
    if (at[1] == 0x17 || at[1] == 0x45) {
      if (++f->params > MAX_PARAMS) abort();
      f->sizes[words[1] & 0xffff] = at[1] == 0x17 ? words[2] >> 18 : words[2] & 0xffff;
    }
  }
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule m, const char *name) {
  drain();
  REQUIRE_CONTEXT();
  REQUIRE(m->image, INVALID_HANDLE);
  CUfunction f = *function = calloc(1, sizeof *f);
  *f = (struct CUfunc_st){.module = m, .name = strdup(name), .maxThreads = 1024, .isGate = !m->sections};
  if (f->isGate) {
    REQUIRE(strstr(m->image, name), NOT_FOUND);
    return CUDA_SUCCESS;
  }
  int index = symbol(m, name, STT_FUNC);
  REQUIRE(index, NOT_FOUND);
  readAttributes(f, index, section(m, ".nv.info", ""));
  readAttributes(f, index, section(m, ".nv.info.", name));
  // From sm_90 on, the section starts with the kilobyte that the driver reserves.
  Elf64_Shdr *shared = section(m, ".nv.shared.", name);
  if (shared && shared->sh_size) f->staticShared = shared->sh_size - (setting("DOUBLE_SM", 90) >= 90 ? 1024 : 0);
  f->maxDynamicShared = DEFAULT_SHARED - f->staticShared;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule m, const char *name) {
  REQUIRE_CONTEXT();
  int index = symbol(m, name, STT_OBJECT);
  REQUIRE(index, NOT_FOUND);
  *size = m->symbols[index].st_size;
  if (!m->storage[index]) addRegion(m->storage[index] = calloc(1, *size), *size);
  *address = (uintptr_t)m->storage[index];
  return CUDA_SUCCESS;
}

void recordConstants(CUmodule m) {
  for (int i = 0; i < m->symbolCount; i++) {
    if (!m->storage[i]) continue;
    char text[129] = "";
    hex(text, m->storage[i], m->symbols[i].st_size < 64 ? m->symbols[i].st_size : 64);
    record("constant %s %s", m->names + m->symbols[i].st_name, text);
  }
}
