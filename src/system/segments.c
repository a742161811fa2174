/* What the loader leaves undone for lastcall's own memory. */
#include <link.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static int prepare(struct dl_phdr_info *program, size_t size, void *unused)
{
    size_t whole_pages = ~(getauxval(AT_PAGESZ) - 1);

    (void)size, (void)unused;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &program->dlpi_phdr[i];
        size_t start = (program->dlpi_addr + part->p_vaddr) & whole_pages;
        size_t end = program->dlpi_addr + part->p_vaddr + part->p_memsz;
        void *address = (void *)start; /* NOLINT(performance-no-int-to-ptr) */

        /* In a static program musl leaves the tables of addresses writable. */
        if (part->p_type == PT_GNU_RELRO)
            mprotect(address, (end & whole_pages) - start, PROT_READ);
        /* Little of each large table is used. With huge pages, one byte would take 2 MB. */
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            madvise(address, end - start, MADV_NOHUGEPAGE);
    }
    return 1;
}

__attribute__((constructor)) static void prepare_before_main(void)
{
    dl_iterate_phdr(prepare, NULL);
}
