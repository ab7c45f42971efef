/* One writer to a file. The lock is on the store's own inode, so no second path, stale pid file or
 * full disk gets round it, and it ends with the process. It belongs to the open file, which keeps
 * it clear of SQLite's locks, but the kernel then names no owner. So the owner's pid is the length
 * of the locked range, far beyond any byte that SQLite uses. */
#include "saves/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK_START ((off_t)1 << 62)

/* A process that was just killed may take a moment to close its files. */
enum { LOCK_TRIES = 20, LOCK_PAUSE_NS = 25 * 1000 * 1000 };

static bool take_lock(int fd, const char *path, rk_error *error) {
  struct flock lock = {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = LOCK_START, .l_len = getpid()};
  for (int i = 0; i < LOCK_TRIES; i++) {
    if (fcntl(fd, F_OFD_SETLK, &lock) == 0) return true;
    if (errno != EAGAIN && errno != EACCES)
      return rk_fail(error, "cannot lock %s: %s. Keep the store on a local disk.", path,
                     strerror(errno));
    nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NS}, NULL);
  }
  char owner[40] = "another process";
  if (fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_start == LOCK_START)
    (void)snprintf(owner, sizeof owner, "process %lld", (long long)lock.l_len);
  return rk_fail(error,
                 "cannot open %s: %s is serving from it. Stop that one, or pass another --store.",
                 path, owner);
}

static void explain_open(const char *path, bool create, rk_error *error) {
  const char *cause = strerror(errno);
  const char *fix = "Let this user write to the file and its folder, or pass another --store.";
  if (errno == ENOENT && create) {
    cause = "its folder does not exist";
    fix = "Create the folder, or pass another --store.";
  } else if (errno == ENOENT || errno == ENOTDIR || errno == EISDIR) {
    fix = "Pass the path of the store's file as --store.";
  } else if (errno == ENOSPC || errno == EDQUOT) {
    fix = "Free some space, or pass another --store.";
  }
  rk_fail(error, "cannot open %s: %s. %s", path, cause, fix);
}

int rk_sqlite_lock(const char *path, bool create, rk_error *error) {
  int fd = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), S_IRUSR | S_IWUSR);
  if (fd < 0) {
    explain_open(path, create, error);
    return -1;
  }
  struct stat file;
  if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
    rk_fail(error, "cannot open %s: it is not a regular file. Pass another --store.", path);
  else if (take_lock(fd, path, error))
    return fd;
  close(fd);
  return -1;
}
