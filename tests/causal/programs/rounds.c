// rounds SCENE [ROUNDS]: in each round a helper spends 8 ms in slow() while the main thread spends 3 ms in quick(), and
// then they meet. So halving slow() halves the run, and quick() is worth nothing. The scene says how they meet.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <taut.h>
#include <time.h>
#include <unistd.h>

static const char *scene;
static pthread_mutex_t held_mutex = PTHREAD_MUTEX_INITIALIZER, *heap_mutex;
static void (*pre_block)(void), (*post_block)(int);

// One for each direction.
static struct channel {
	int ends[2];
	sem_t semaphore;
	atomic_int word;
} channels[2];

static bool is(const char *name)
{
	return strstr(scene, name);
}

static void require(bool holds)
{
	if (!holds)
		exit(9);
}

static inline __attribute__((always_inline)) void spend(long ms)
{
	struct timespec now, until;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &until);
	if (!is("busy"))
		usleep(ms * 1000);
	for (volatile long ns = 0; is("busy") && ns < ms * 1000000;) {
		for (volatile int i = 0; i < 20000; i++) {
		}
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
		ns = (now.tv_sec - until.tv_sec) * 1000000000 + now.tv_nsec - until.tv_nsec;
	}
	__asm__ volatile("");
}

static __attribute__((noinline)) void slow(void)
{
	char byte;
	if (is("outside")) // Someone else answers on standard input.
		require(write(0, "?", 1) == 1 && read(0, &byte, 1) == 1);
	else
		spend(8); // The slow line.
}

static __attribute__((noinline)) void quick(void)
{
	spend(3);
}

__attribute__((noinline)) void unused(void);
void unused(void)
{
	spend(1);
}

static void connect_locally(int *ends)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size_bytes = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	require(bind(listener, &address, size_bytes) == 0 && listen(listener, 1) == 0 &&
		getsockname(listener, &address, &size_bytes) == 0 && connect(ends[1], &address, size_bytes) == 0);
	ends[0] = accept(listener, NULL, NULL);
}

static void channel_init(struct channel *channel)
{
	sem_init(&channel->semaphore, 0, 0);
	if (is("pipe"))
		require(pipe(channel->ends) == 0);
	else if (is("pair"))
		require(socketpair(AF_UNIX, SOCK_STREAM, 0, channel->ends) == 0);
	else if (is("tcp"))
		connect_locally(channel->ends);
	else if (is("eventfd"))
		channel->ends[0] = channel->ends[1] = eventfd(0, 0);
}

static void tell(struct channel *channel)
{
	if (channel->ends[1]) {
		require(write(channel->ends[1], &(eventfd_t){ 1 }, sizeof(eventfd_t)) > 0);
	} else if (is("futex")) {
		channel->word = 1;
		syscall(SYS_futex, &channel->word, FUTEX_WAKE, 1);
	} else {
		sem_post(&channel->semaphore);
	}
}

static void await(struct channel *channel)
{
	if (is("poll"))
		poll(&(struct pollfd){ .fd = channel->ends[0], .events = POLLIN }, 1, -1);
	if (channel->ends[1]) {
		if (read(channel->ends[0], &(eventfd_t){ 0 }, sizeof(eventfd_t)) <= 0)
			exit(0);
	} else if (is("futex")) {
		while (!atomic_exchange(&channel->word, 0))
			syscall(SYS_futex, &channel->word, FUTEX_WAIT, 0, NULL);
	} else {
		sem_wait(&channel->semaphore);
	}
}

// A wait that the runtime cannot see, marked as Coz's header does.
static void wait_unseen(void)
{
	static int (*real_usleep)(unsigned);
	real_usleep = real_usleep ?: dlsym(dlopen("libc.so.6", RTLD_LAZY), "usleep");
	pre_block();
	real_usleep(8000);
	post_block(0);
}

// Rust's library gives each thread a small signal stack, and the first versions of the coz crate then a large one.
static void set_signal_stack(void)
{
	size_t size_bytes = is("roomy") ? 1 << 20 : (getauxval(AT_MINSIGSTKSZ) ?: 4096) + 4096;
	size_t page_bytes = getauxval(AT_PAGESZ);
	char *guard = mmap(NULL, page_bytes + size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(guard != MAP_FAILED && mprotect(guard, page_bytes, PROT_NONE) == 0 &&
		sigaltstack(&(stack_t){ .ss_sp = guard + page_bytes, .ss_size = size_bytes }, NULL) == 0);
}

static __attribute__((noinline)) void *help(void *unused_argument)
{
	if (is("rust"))
		set_signal_stack();
	for (;;) {
		await(&channels[0]);
		TAUT_BEGIN("helping");
		pthread_mutex_lock(&held_mutex);
		pthread_mutex_lock(heap_mutex);
		(is("marked") ? wait_unseen : slow)();
		pthread_mutex_unlock(heap_mutex);
		pthread_mutex_unlock(&held_mutex);
		TAUT_END("helping");
		tell(&channels[1]);
	}
	return unused_argument;
}

// As coz.h and the coz crate do: 1 is a progress point, 2 a beginning and 3 an end.
static void count_for_coz(int type, const char *name)
{
	static atomic_size_t *counters[4];
	atomic_size_t *(*get_counter)(int, const char *) =
		counters[type] ? NULL : dlsym(RTLD_DEFAULT, "_coz_get_counter");
	if (get_counter)
		counters[type] = get_counter(type, name);
	if (counters[type])
		++*counters[type];
}

static void play_round(int round)
{
	if (is("span"))
		TAUT_SPAN_BEGIN("request", round);
	if (is("coz"))
		count_for_coz(2, "request");
	tell(&channels[0]);
	quick();
	await(&channels[1]);
	if (is("span"))
		TAUT_SPAN_END("request", round);
	if (is("coz"))
		count_for_coz(3, "request");
	if (is("idle"))
		usleep(8000);
	if (is("coz"))
		count_for_coz(1, "round");
	else if (!is("silent"))
		TAUT_PROGRESS("round");
}

int main(int count, char **arguments)
{
	scene = count > 1 ? arguments[1] : "";
	pre_block = dlsym(RTLD_DEFAULT, "_coz_pre_block");
	post_block = dlsym(RTLD_DEFAULT, "_coz_post_block");
	heap_mutex = malloc(sizeof(pthread_mutex_t));
	pthread_mutex_init(heap_mutex, NULL); // The heap's lock.
	channel_init(&channels[0]);
	channel_init(&channels[1]);
	pthread_t helper;
	if (!is("fork")) {
		pthread_create(&helper, NULL, help, NULL);
	} else if (fork() == 0) {
		close(channels[0].ends[1]);
		help(NULL);
	}
	for (int round = 0; round < (count > 2 ? atoi(arguments[2]) : 5000); round++)
		play_round(round);
	require(write(1, "done\n", 5) == 5);
	return is("fail") ? 7 : 0;
}
