// Small scenes whose records are known, chosen by the first argument. Threads wait for each other's state, not for
// lengths of time.
#include "../../ordinary/common.h"

#include <arpa/inet.h>
#include <linux/futex.h>
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <threads.h>

#define SEPARATE static __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

static pthread_mutex_t the_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, plain_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t the_barrier;
static sem_t the_semaphore;
static mtx_t c11_mutex;
static _Atomic int the_word, stage;
static char buffer[4096];

static void *contender(void *unused)
{
	CHECK(pthread_mutex_trylock(&the_mutex) == EBUSY);
	pthread_mutex_lock(&the_mutex);
	stage = 1;
	pthread_cond_signal(&the_condition);
	pthread_mutex_unlock(&the_mutex);
	pthread_barrier_wait(&the_barrier);
	return unused;
}

static void locks(void)
{
	pthread_barrier_init(&the_barrier, NULL, 2);
	pthread_mutex_lock(&the_mutex);
	pthread_mutex_lock(&the_mutex);
	pthread_mutex_unlock(&the_mutex);
	pthread_t other = start(contender, NULL);
	pthread_setname_np(other, "contending");
	while (*(volatile int *)&the_mutex.__data.__lock != 2)
		usleep(100);
	while (!stage)
		pthread_cond_wait(&the_condition, &the_mutex);
	pthread_mutex_unlock(&the_mutex);
	pthread_barrier_wait(&the_barrier);
	join(other);

	CHECK(!pthread_rwlock_rdlock(&the_rwlock) && !pthread_rwlock_unlock(&the_rwlock));
	CHECK(!mtx_init(&c11_mutex, mtx_plain) && !mtx_lock(&c11_mutex) && !mtx_unlock(&c11_mutex));
	struct timespec limit = after(CLOCK_REALTIME, 5);
	CHECK(!sem_init(&the_semaphore, 0, 1) && !sem_wait(&the_semaphore) && sem_timedwait(&the_semaphore, &limit));
	CHECK(syscall(SYS_futex, &the_word, FUTEX_WAIT_PRIVATE, 1, NULL) == -1);
	CHECK(syscall(SYS_futex, &the_word, FUTEX_WAKE_PRIVATE, 9) == 0);
}

SEPARATE void nap(void)
{
	usleep(300);
	NO_TAIL_CALL();
}

// The two differ only in a return address, at the same depth.
SEPARATE void left(void)
{
	nap();
	__asm__ volatile("nop");
}

SEPARATE void right(void)
{
	nap();
	NO_TAIL_CALL();
}

static void callers(void)
{
	for (int i = 0; i < 300; i++)
		(i % 3 ? left : right)();
}

static void busy(void)
{
	for (int i = 0; i < 300000; i++) {
		CHECK(!pthread_mutex_lock(&plain_mutex) && !pthread_mutex_lock(&the_mutex));
		if (i % 1000 == 0)
			pthread_cond_signal(&the_condition);
		CHECK(!pthread_mutex_unlock(&the_mutex) && !pthread_mutex_unlock(&plain_mutex));
	}
	for (int i = 0; i < 20000; i++)
		sched_yield();
	sem_init(&the_semaphore, 0, 0);
	for (int i = 0; i < 50000; i++)
		CHECK(sem_trywait(&the_semaphore) == -1);
}

static void *wait_for_ever(void *unused)
{
	pthread_mutex_lock(&plain_mutex);
	for (stage = 1;;)
		pthread_cond_wait(&the_condition, &plain_mutex);
	return unused;
}

static void post(int number)
{
	CHECK(number == SIGUSR1 && sem_post(&the_semaphore) == 0);
}

static void interruptions(void)
{
	pthread_t other = start(wait_for_ever, NULL);
	while (!stage)
		usleep(100);
	CHECK(!pthread_mutex_lock(&plain_mutex) && !pthread_mutex_unlock(&plain_mutex));
	CHECK(!pthread_cancel(other) && join(other) == PTHREAD_CANCELED);

	sigset_t one, none;
	CHECK(!sigemptyset(&one) && !sigaddset(&one, SIGUSR1) && !sigprocmask(SIG_BLOCK, &one, &none));
	CHECK(!sem_init(&the_semaphore, 0, 0) && signal(SIGUSR1, post) != SIG_ERR && !kill(getpid(), SIGUSR1));
	sigsuspend(&none);
}

int first_pthread_kill(pthread_t id, int number);
#if defined(__x86_64__)
__asm__(".symver first_pthread_kill, pthread_kill@GLIBC_2.2.5");
#else
__asm__(".symver first_pthread_kill, pthread_kill@GLIBC_2.17");
#endif

static void *do_nothing(void *unused)
{
	return unused;
}

// Only the first version of pthread_kill fails for a thread that has ended.
static void versions(void)
{
	CHECK(signal(SIGUSR1, SIG_IGN) != SIG_ERR && !first_pthread_kill(pthread_self(), SIGUSR1));
	pthread_t other = start(do_nothing, NULL);
	for (int tries = 0; first_pthread_kill(other, 0) != ESRCH; tries++)
		CHECK(tries < 10000 && !usleep(1000));
	CHECK(!pthread_kill(other, 0) && !join(other));
}

// Takes one of a table's locks at a time, in no order, and one time in four another lock from the same site.
static void stripes(void)
{
	enum {
		STRIPES = 4096
	};
	pthread_mutex_t *table = calloc(STRIPES, sizeof(pthread_mutex_t));
	unsigned seed = 1;
	for (int i = 0; i < 400000; i++) {
		pthread_mutex_t *mutex = i % 4 ? &table[rand_r(&seed) % STRIPES] : &plain_mutex;
		CHECK(!pthread_mutex_lock(mutex) && !pthread_mutex_unlock(mutex));
	}
	free(table);
}

// 1111 bytes go through the pipe, and each way of moving them has a digit.
static void pipes(void)
{
	int ends[2], file = open("/proc/self/exe", O_RDONLY);
	CHECK(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 1 << 19) > 0);
	pid_t child = fork();
	if (child == 0) {
		FILE *stream = fdopen(dup(ends[1]), "w");
		CHECK(write(ends[1], buffer, 1) == 1 && writev(ends[1], &(struct iovec){ buffer, 10 }, 1) == 10);
		CHECK(sendfile(ends[1], file, NULL, 100) == 100 && fwrite(buffer, 1000, 1, stream) && !fclose(stream));
		_exit(0);
	}
	CHECK(!close(ends[1]) && exit_code(child) == 0 && read(ends[0], buffer, 0) == 0);
	CHECK(splice(ends[0], NULL, open("/dev/null", O_WRONLY), NULL, 11, 0) == 11);
	CHECK(fread(buffer, 1, sizeof buffer, fdopen(ends[0], "r")) == 1100);

	int counter = eventfd(0, 0), poller = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };
	eventfd_t number;
	CHECK(!eventfd_write(counter, 42) && !epoll_ctl(poller, EPOLL_CTL_ADD, counter, &event));
	CHECK(epoll_wait(poller, &event, 1, 5000) == 1 && read(counter, &number, sizeof number) == sizeof number);
}

static void exchange(int from, int to, size_t size)
{
	CHECK(send(from, buffer, size, 0) == (ssize_t)size && recv(to, buffer, 1, MSG_PEEK) == 1);
	CHECK(recv(to, buffer, size, MSG_WAITALL) == (ssize_t)size && !shutdown(from, SHUT_WR));
}

static void connect_to_self(void *address, socklen_t address_bytes, size_t size)
{
	int family = ((struct sockaddr *)address)->sa_family;
	int listener = socket(family, SOCK_STREAM, 0), client = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
	CHECK(!bind(listener, address, address_bytes) && !listen(listener, 1));
	CHECK(!getsockname(listener, address, &address_bytes));
	CHECK(!connect(client, address, address_bytes) || errno == EINPROGRESS);
	int server = accept(listener, NULL, NULL);
	exchange(client, server, size);
	CHECK(!close(client) && !close(server) && !close(listener));
}

static void sockets(void)
{
	int ends[2];
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	exchange(ends[0], ends[1], 10);
	connect_to_self(&(struct sockaddr_un){ AF_UNIX, "meeting" }, sizeof(struct sockaddr_un), 20);
	unlink("meeting");
	connect_to_self(&(struct sockaddr_in){ .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } },
			sizeof(struct sockaddr_in), 30);
}

static void file_locks(void)
{
	int file = open("locked", O_RDWR | O_CREAT, 0600);
	CHECK(!flock(file, LOCK_EX) && !flock(file, LOCK_UN) && !lockf(file, F_LOCK, 0) && !lockf(file, F_ULOCK, 0));
	CHECK(!fcntl(file, F_OFD_SETLKW, &(struct flock){ .l_type = F_WRLCK }));
	CHECK(!fcntl(file, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK }) && fcntl(file, F_SETLKW, (void *)8) < 0);
	CHECK(!flock(file, LOCK_EX | LOCK_NB) && !close(file) && !close(open("locked", O_RDWR)));
}

static void raw_calls(void)
{
	int ends[2];
	struct iovec ten = { buffer, 10 };
	struct msghdr message = { .msg_iov = &(struct iovec){ buffer, 100 }, .msg_iovlen = 1 };
	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && syscall(SYS_sendto, ends[0], buffer, 1L, 0, NULL, 0) == 1);
	CHECK(syscall(SYS_writev, ends[0], &ten, 1L) == 10 && syscall(SYS_sendmsg, ends[0], &message, 0) == 100);
	CHECK(!recv(ends[1], buffer, 0, 0) && syscall(SYS_recvmsg, ends[1], &message, MSG_PEEK) == 100);
	CHECK(syscall(SYS_recvfrom, ends[1], buffer, 1L, 0, NULL, NULL) == 1);
	CHECK(syscall(SYS_readv, ends[1], &ten, 1L) == 10 && syscall(SYS_recvmsg, ends[1], &message, 0) == 100);

	sigset_t one;
	CHECK(!sigemptyset(&one) && !sigaddset(&one, SIGUSR1) && !sigprocmask(SIG_BLOCK, &one, NULL));
	CHECK(!syscall(SYS_tgkill, getpid(), gettid(), SIGUSR1) && read(signalfd(-1, &one, 0), buffer, 128) == 128);
}

static void children(void)
{
	pid_t child = vfork();
	if (child == 0)
		_exit(execlp("true", "true", "by vfork", (char *)NULL));
	CHECK(exit_code(child) == 0);
	CHECK(!posix_spawnp(&child, "true", NULL, NULL, (char *[]){ "true", "by spawn", NULL }, environ));
	CHECK(exit_code(child) == 0 && system(": by system") == 0);
	FILE *stream = popen("echo by popen", "r");
	CHECK(fgets(buffer, sizeof buffer, stream) && pclose(stream) == 0);
}

static void sharing(void)
{
	sem_t *semaphore = mmap(NULL, sizeof *semaphore, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(sem_init(semaphore, 1, 0) == 0);
	pid_t child = fork();
	CHECK(!pthread_mutex_lock(&plain_mutex));
	if (child == 0)
		_exit(sem_post(semaphore));
	CHECK(exit_code(child) == 0 && sem_wait(semaphore) == 0);
}

// Overwrites the memory that it shares with the recorder, again and again, while it goes on using it.
static void scribbling(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	while (fgets(buffer, sizeof buffer, maps) && !strstr(buffer, "/SYSV")) {
	}
	unsigned char *memory = (unsigned char *)strtoul(buffer, NULL, 16);
	CHECK(strstr(buffer, "/SYSV"));
	unsigned seed = 1;
	for (int round = 0; round < 300; round++) {
		for (int i = 0; i < 5000; i++) // The flag that stops the recording lies before these.
			memory[128 + rand_r(&seed) % (1 << 20)] = (unsigned char)rand_r(&seed);
		CHECK(!pthread_mutex_lock(&plain_mutex) && !pthread_mutex_unlock(&plain_mutex) && !usleep(200));
	}
}

// Kills the recorder, fills the memory that nobody drains any more, and starts another program.
static void orphaned(void)
{
	pid_t recorder = getppid();
	CHECK(kill(recorder, SIGKILL) == 0);
	while (getppid() == recorder)
		usleep(100);
	for (int i = 0; i < 2000000; i++)
		pthread_cond_signal(&the_condition);
	CHECK(system("echo still here") == 0);
}

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                                    \
	{                                                                                                              \
#name, name                                                                                            \
	}
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { SCENE(locks),    SCENE(callers),  SCENE(busy),       SCENE(interruptions), SCENE(pipes),
		       SCENE(sockets),  SCENE(children), SCENE(sharing),    SCENE(scribbling),    SCENE(orphaned),
		       SCENE(versions), SCENE(stripes),  SCENE(file_locks), SCENE(raw_calls) };
	for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
		if (strcmp(argv[1], scenes[i].name) == 0)
			return scenes[i].play(), 0;
	return 2;
}
