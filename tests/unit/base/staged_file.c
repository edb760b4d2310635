#include "base/os/staged_file.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool hide_proc;

/* Stands in for libc's. Without /proc an unnamed file cannot be named, so the fallback runs. */
int access(const char *name, int type)
{
    return hide_proc && strcmp(name, "/proc/self/fd") == 0 ? -1
                                                           : faccessat(AT_FDCWD, name, type, 0);
}

static off_t size_of(const char *name)
{
    struct stat status;
    return stat(unit_scratch_path(name), &status) == 0 ? status.st_size : -1;
}

static Error *write_file(const char *name, off_t size, Replacement replacement)
{
    SCOPED(staged_file_close) StagedFile file = {0};
    TRY(staged_file_open(unit_scratch_path(name), &file));
    assert_int_equal(ftruncate(file.descriptor, size), 0);
    return staged_file_commit(&file, replacement);
}

TEST(files_are_replaced_only_as_asked_with_or_without_a_hidden_name)
{
    for (int round = 0; round < 2; round++) {
        hide_proc = round;
        unlink(unit_scratch_path("out"));
        assert_ok(write_file("out", 1, REPLACE_NOTHING));
        assert_fails(write_file("out", 2, REPLACE_NOTHING), "File exists");
        assert_ok(write_file("out", 3, REPLACE_KEEPING_OLD));
        assert_ok(write_file("out", 4, REPLACE_FILE));
        assert_int_equal(size_of("out"), 4);
        assert_int_equal(size_of("out.old"), 1);
        assert_int_equal(size_of(".out.stackview-0"), -1);
    }
}

TEST(a_hidden_file_is_cleared_away_only_once_its_writer_is_gone)
{
    hide_proc = true;
    SCOPED(staged_file_close) StagedFile other = {0};
    assert_ok(staged_file_open(unit_scratch_path("busy"), &other));
    assert_ok(write_file("busy", 1, REPLACE_FILE));
    assert_int_equal(size_of(".busy.stackview-0"), 0);
    close(other.descriptor);
    other.descriptor = -1;
    assert_ok(write_file("busy", 2, REPLACE_FILE));
    assert_int_equal(size_of(".busy.stackview-0"), -1);
}

TEST(a_link_is_followed_and_a_private_file_stays_private)
{
    hide_proc = false;
    assert_ok(write_file("target", 1, REPLACE_NOTHING));
    assert_int_equal(chmod(unit_scratch_path("target"), 0600), 0);
    assert_int_equal(symlink("target", unit_scratch_path("link")), 0);
    assert_ok(write_file("link", 2, REPLACE_FILE));
    struct stat status;
    assert_int_equal(stat(unit_scratch_path("target"), &status), 0);
    assert_int_equal(status.st_size, 2);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_fails(write_file(".", 1, REPLACE_FILE), "not a regular file");
    assert_fails(write_file("none/out", 1, REPLACE_FILE), "No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_replaced_only_as_asked_with_or_without_a_hidden_name),
        cmocka_unit_test(a_hidden_file_is_cleared_away_only_once_its_writer_is_gone),
        cmocka_unit_test(a_link_is_followed_and_a_private_file_stays_private),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
