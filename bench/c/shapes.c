/* Writes OTF2 archives of unusual shapes, through libotf2, and prints the number of events.
 * usage: shapes SHAPE N DIR [RANKS]   ->   DIR/traces.otf2
 * Each function in the table `shapes` writes the events of one location. */
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOR(i, count) for (uint64_t i = 0; i < (uint64_t)(count); i++)
#define EVENT(kind, ...) OTF2_EvtWriter_##kind(writer, attributes, now += step, ##__VA_ARGS__)
#define DEFINE(kind, ...) OTF2_GlobalDefWriter_Write##kind(definitions, __VA_ARGS__)
#define CALL(region, body) do { EVENT(Enter, region); body; EVENT(Leave, region); } while (0)
#define NONE OTF2_UNDEFINED_UINT32

enum { MAIN, SEND, RECV, BARRIER, ISEND, IRECV, WAIT, USER }; /* regions */
enum { WORLD, TEAM, FIRST_COPY };                             /* communicators */
enum { START = 1000000, DEPTH = 200, PATHS = 50, COUNTERS = 8 };

static const char *chosen;
static uint64_t n, ranks = 4, locations, user_regions = 100, step = 10, seed = 1;
static OTF2_GlobalDefWriter *definitions;

/* The location that is being written. */
static OTF2_EvtWriter *writer;
static OTF2_AttributeList *attributes;
static uint64_t self, next, previous, now;

static bool is(const char *shape) { return strcmp(chosen, shape) == 0; }
static bool is_sampled(void) { return is("samples") || is("paths") || is("chain"); }

static uint64_t rnd(uint64_t limit) {
    seed = seed * 6364136223846793005ull + 1442695040888963407ull;
    return (seed >> 33) % limit;
}

static void work(uint64_t i) { CALL(USER + i % user_regions, ); }
static void send_to(uint32_t rank, uint32_t comm, uint32_t tag) { CALL(SEND, EVENT(MpiSend, rank, comm, tag, 8)); }
static void receive(uint32_t rank, uint32_t comm, uint32_t tag) { CALL(RECV, EVENT(MpiRecv, rank, comm, tag, 8)); }

static void pass_on(uint32_t comm, uint32_t tag) {
    send_to(next, comm, tag);
    receive(previous, comm, tag);
}

static void barrier(uint32_t comm, uint64_t until) {
    EVENT(Enter, BARRIER);
    EVENT(MpiCollectiveBegin);
    if (until > now) now = until;
    EVENT(MpiCollectiveEnd, OTF2_COLLECTIVE_OP_BARRIER, comm, NONE, 0, 0);
    EVENT(Leave, BARRIER);
}

static void enter_or_leave(uint64_t i) {
    uint32_t region = USER + i / 2 % user_regions;
    if (i % 2) EVENT(Leave, region);
    else EVENT(Enter, region);
}

/* Calls */

static void plain(void) { FOR(i, n) work(i); }
static void regions(void) { FOR(i, n / ranks) work(i * ranks + self); }
static void strings(void) { FOR(i, n / ranks) CALL(USER, EVENT(ParameterString, 0, i * ranks + self)); }

static void papi(void) {
    OTF2_Type types[COUNTERS];
    OTF2_MetricValue values[COUNTERS] = {0};
    FOR(k, COUNTERS) types[k] = OTF2_TYPE_UINT64;
    FOR(i, 2 * n) {
        FOR(k, COUNTERS) values[k].unsigned_int += rnd(9999);
        EVENT(Metric, 0, COUNTERS, types, values);
        now -= step;
        enter_or_leave(i);
    }
}

static void attrs(void) {
    attributes = OTF2_AttributeList_New();
    FOR(i, 2 * n) {
        FOR(k, 3) OTF2_AttributeList_AddUint64(attributes, k, rnd(1 << 30));
        OTF2_AttributeList_AddStringRef(attributes, 3, rnd(20));
        enter_or_leave(i);
    }
    OTF2_AttributeList_Delete(attributes);
    attributes = NULL;
}

static void deep(void) {
    FOR(i, n) EVENT(Enter, USER + i % 2);
    FOR(i, n) EVENT(Leave, USER + (n - 1 - i) % 2);
}

/* An exception or a longjmp skips each leave. */
static void unclosed(void) {
    FOR(i, n) {
        EVENT(Enter, USER);
        work(1);
    }
}

static void stray(void) {
    FOR(i, n) EVENT(Enter, USER);
    FOR(i, n) EVENT(Leave, USER + 1);
}

/* Of n ranks, one has nearly all events. */
static void skew(void) {
    FOR(i, self ? 2 : n * 1000) {
        if (self) now += n * 5000;
        work(i);
    }
}

/* Sampled stacks */

static uint32_t leaf(uint64_t path) { return path * DEPTH + DEPTH - 1; }

/* The stack changes at every hundredth sample. */
static void samples(void) { FOR(i, n) EVENT(CallingContextSample, leaf(i / 100 % PATHS), i % 100 ? 1 : DEPTH + 1, 0); }

/* It changes at every sample. */
static void paths(void) { FOR(i, n) EVENT(CallingContextSample, leaf(rnd(PATHS)), DEPTH + 1, 0); }

/* n samples of one stack of n frames, each unwound to the root. */
static void chain(void) { FOR(i, self ? 0 : n) EVENT(CallingContextSample, n - 1, n + 1, 0); }

/* Messages */

static void tags(void) { FOR(i, n) pass_on(WORLD, i); }
static void lost(void) { FOR(i, n) send_to(next, WORLD, i); }
static void irecvs(void) { FOR(i, n) CALL(IRECV, EVENT(MpiIrecvRequest, i)); }

/* Every request is freed, and every message arrives. */
static void requests(void) {
    FOR(i, n) {
        CALL(ISEND, EVENT(MpiIsend, next, WORLD, 0, 8, i));
        receive(previous, WORLD, 0);
    }
}

/* The clocks run apart. */
static void drift(void) {
    FOR(i, n) {
        now += self * 40;
        pass_on(WORLD, 0);
    }
}

static void alltoall(void) {
    FOR(i, ranks) CALL(IRECV, EVENT(MpiIrecvRequest, ranks + i));
    FOR(i, ranks) CALL(ISEND, EVENT(MpiIsend, i, WORLD, 0, 8, i));
    EVENT(Enter, WAIT);
    FOR(i, ranks) {
        EVENT(MpiIsendComplete, i);
        EVENT(MpiIrecv, i, WORLD, 0, 8, ranks + i);
    }
    EVENT(Leave, WAIT);
}

static void master(void) {
    FOR(round, 20) {
        uint64_t start = START + 100 + round * ranks * 100;
        now = start + self * 30;
        if (self) {
            receive(0, WORLD, 0);
            send_to(0, WORLD, 1);
            continue;
        }
        FOR(i, ranks - 1) send_to(i + 1, WORLD, 0);
        now = start + ranks * 50;
        FOR(i, ranks - 1) receive(i + 1, WORLD, 1);
    }
}

/* Collectives and communicators */

static void barriers(void) { FOR(i, n) barrier(WORLD, 0); }

/* Rank 0 computes while the others wait in a barrier. */
static void longcoll(void) {
    FOR(round, 2) {
        if (!self) plain();
        barrier(WORLD, START + (round + 1) * (n * 20 + 1000));
    }
}

/* An MPI_Iallreduce with n calls before its wait. */
static void overlap(void) {
    CALL(ISEND, EVENT(NonBlockingCollectiveRequest, 1));
    FOR(i, n) work(0);
    CALL(WAIT, EVENT(NonBlockingCollectiveComplete, OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD, NONE, 8, 8, 1));
}

/* Of n duplicates of the world, one is used. */
static void dups(void) { barrier(FIRST_COPY, 0); }

static void comms(void) {
    FOR(i, n) {
        EVENT(CommCreate, FIRST_COPY + i);
        pass_on(FIRST_COPY + i, 0);
        barrier(FIRST_COPY + i, 0);
        EVENT(CommDestroy, FIRST_COPY + i);
    }
}

/* Threads and tasks */

/* n threads, one after the other. */
static void threads(void) {
    if (self) {
        now = START + self * 200 - 150;
        EVENT(ThreadBegin, TEAM, self);
        FOR(i, 4) work(i);
        EVENT(ThreadEnd, TEAM, self);
        return;
    }
    FOR(i, locations - 1) {
        now = START + i * 200 + 20;
        EVENT(ThreadCreate, TEAM, i + 1);
        now += 150;
        EVENT(ThreadWait, TEAM, i + 1);
    }
}

static void tasks(void) {
    if (self) now += step;
    else EVENT(ThreadFork, OTF2_PARADIGM_OPENMP, locations);
    EVENT(ThreadTeamBegin, TEAM);
    if (self) now += 3 * n * step;
    else FOR(i, n) CALL(USER, EVENT(ThreadTaskCreate, TEAM, 0, i + 1));
    FOR(i, n / locations) {
        uint32_t task = i * locations + self + 1;
        EVENT(ThreadTaskSwitch, TEAM, 0, task);
        work(1);
        EVENT(ThreadTaskComplete, TEAM, 0, task);
        EVENT(ThreadTaskSwitch, TEAM, self, 0);
    }
    EVENT(ThreadTeamEnd, TEAM);
    if (!self) EVENT(ThreadJoin, OTF2_PARADIGM_OPENMP);
}

/* I/O and one-sided operations */

/* n files are open at once. */
static void io(void) {
    FOR(i, n / ranks) CALL(USER, EVENT(IoCreateHandle, i * ranks + self, OTF2_IO_ACCESS_MODE_READ_ONLY, 0, 0));
    FOR(i, n / ranks) {
        EVENT(Enter, USER + 1);
        EVENT(IoOperationBegin, i * ranks + self, OTF2_IO_OPERATION_MODE_READ, 0, 99, i);
        EVENT(IoOperationComplete, i * ranks + self, 99, i);
        EVENT(Leave, USER + 1);
    }
    FOR(i, n / ranks) CALL(USER + 2, EVENT(IoDestroyHandle, i * ranks + self));
}

/* n reads are pending at once. */
static void aio(void) {
    EVENT(IoCreateHandle, self, OTF2_IO_ACCESS_MODE_READ_ONLY, 0, 0);
    FOR(i, n) {
        EVENT(Enter, USER);
        EVENT(IoOperationBegin, self, OTF2_IO_OPERATION_MODE_READ, OTF2_IO_OPERATION_FLAG_NON_BLOCKING, 99, i);
        EVENT(IoOperationIssued, self, i);
        EVENT(Leave, USER);
    }
    CALL(USER + 1, FOR(i, n) EVENT(IoOperationComplete, self, 99, i));
    EVENT(IoDestroyHandle, self);
}

static void rma(void) {
    EVENT(RmaWinCreate, 0);
    FOR(i, n) CALL(USER, EVENT(RmaPut, 0, next, 8, i));
    CALL(USER + 1, FOR(i, n) EVENT(RmaOpCompleteNonBlocking, 0, i));
    EVENT(RmaWinDestroy, 0);
}

/* In "tick" all events have one time. In "splits" each communicator has a group of its own. */
static const struct shape {
    const char *name;
    void (*write)(void);
} shapes[] = {
    {"plain", plain}, {"regions", regions}, {"strings", strings}, {"papi", papi}, {"attrs", attrs},
    {"deep", deep}, {"unclosed", unclosed}, {"stray", stray}, {"skew", skew},
    {"samples", samples}, {"paths", paths}, {"chain", chain},
    {"tags", tags}, {"tick", tags}, {"lost", lost}, {"irecvs", irecvs}, {"requests", requests},
    {"drift", drift}, {"alltoall", alltoall}, {"master", master},
    {"barriers", barriers}, {"longcoll", longcoll}, {"overlap", overlap},
    {"dups", dups}, {"comms", comms}, {"splits", comms},
    {"threads", threads}, {"tasks", tasks}, {"io", io}, {"aio", aio}, {"rma", rma}, {NULL, NULL},
};

/* string defines a string, whose format may take the number. */
static uint32_t string(const char *format, unsigned long number) {
    static uint32_t count;
    char text[200];
    snprintf(text, sizeof text, format, number);
    DEFINE(String, count, text);
    return count++;
}

static void define_regions(uint32_t empty) {
    const char *names[] = {"main", "MPI_Send", "MPI_Recv", "MPI_Barrier", "MPI_Isend", "MPI_Irecv", "MPI_Waitall",
                           "kernel_%lu(double*, int)"};
    FOR(i, USER + user_regions) {
        uint32_t name = string(names[i < USER ? i : USER], i);
        bool is_mpi = i != MAIN && i < USER;
        OTF2_RegionRole role = is_mpi ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_FUNCTION;
        if (i == BARRIER) role = OTF2_REGION_ROLE_BARRIER;
        DEFINE(Region, i, name, name, empty, role, is_mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER, 0, empty, 0, 0);
    }
}

static void define_comms(uint32_t empty) {
    uint64_t *members = calloc(locations, sizeof *members);
    FOR(i, locations) members[i] = i;
    OTF2_Paradigm threading = is("tasks") ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
    DEFINE(Group, 0, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, ranks, members);
    DEFINE(Group, 1, empty, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, ranks, members);
    DEFINE(Group, 2, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS, threading, 0, locations, members);
    DEFINE(Group, 3, empty, OTF2_GROUP_TYPE_COMM_GROUP, threading, 0, locations, members);
    DEFINE(Comm, WORLD, string("MPI_COMM_WORLD", 0), 1, NONE, 0);
    bool shares_group = is("comms") || is("dups");
    if (ranks == 1 || shares_group || is("splits")) DEFINE(Comm, TEAM, string("threads", 0), 3, NONE, 0);
    FOR(i, shares_group ? n : 0) DEFINE(Comm, FIRST_COPY + i, empty, 1, WORLD, 1);
    FOR(i, is("splits") ? n : 0) {
        DEFINE(Group, 4 + i, empty, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, ranks, members);
        DEFINE(Comm, FIRST_COPY + i, string("comm %lu", i), 4 + i, WORLD, 1);
    }
    free(members);
}

static void define_for_shape(uint32_t empty) {
    if (is("papi")) {
        uint32_t members[COUNTERS];
        FOR(k, COUNTERS) {
            members[k] = k;
            DEFINE(MetricMember, k, string("PAPI_%lu", k), empty, OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_ACCUMULATED_START,
                   OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, empty);
        }
        DEFINE(MetricClass, 0, COUNTERS, members, OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
    }
    if (is("attrs")) FOR(k, 4) DEFINE(Attribute, k, string("attr%lu", k), empty, k < 3 ? OTF2_TYPE_UINT64 : OTF2_TYPE_STRING);
    if (is("strings")) DEFINE(Parameter, 0, string("file", 0), OTF2_PARAMETER_TYPE_STRING);
    if (is("rma")) DEFINE(RmaWin, 0, string("win", 0), WORLD, 1);
    if (is_sampled()) DEFINE(InterruptGenerator, 0, string("timer", 0), 0, 0, -9, 10);
    if (is("samples") || is("paths"))
        FOR(i, PATHS * DEPTH) DEFINE(CallingContext, i, USER + rnd(user_regions), NONE, i % DEPTH ? i - 1 : NONE);
    if (is("chain")) FOR(i, n) DEFINE(CallingContext, i, USER + i % user_regions, NONE, i ? i - 1 : NONE);
    if (is("io") || is("aio")) {
        uint32_t posix = string("POSIX", 0);
        DEFINE(IoParadigm, 0, posix, posix, 0, 0, 0, 0, 0, 0);
        uint64_t files = is("io") ? n : ranks;
        FOR(i, files) DEFINE(IoRegularFile, i, string("/data/%lu.jpg", i), 0);
        FOR(i, files) DEFINE(IoHandle, i, empty, i, 0, 0, NONE, NONE);
    }
}

static void define_all(const uint64_t *events, uint64_t end) {
    DEFINE(ClockProperties, 1000000000, START, end - START + 1, OTF2_UNDEFINED_TIMESTAMP);
    FOR(i, is("strings") ? n : 20) string("/scratch/run/value_%lu", i);
    uint32_t empty = string("", 0), node = string("node", 0);
    DEFINE(SystemTreeNode, 0, node, node, NONE);
    FOR(i, ranks) DEFINE(LocationGroup, i, string("MPI Rank %lu", i), OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, NONE);
    FOR(i, locations)
        DEFINE(Location, i, string("thread %lu", ranks == 1 ? i : 0), OTF2_LOCATION_TYPE_CPU_THREAD, events[i], ranks == 1 ? 0 : i);
    define_regions(empty);
    define_comms(empty);
    define_for_shape(empty);
}

static void write_location(const struct shape *shape, uint64_t location) {
    self = location;
    next = (self + 1) % ranks;
    previous = (self + ranks - 1) % ranks;
    now = START;
    bool has_main = !is_sampled() && !(is("threads") && self);
    if (has_main) EVENT(Enter, MAIN);
    shape->write();
    if (has_main) EVENT(Leave, MAIN);
}

static OTF2_FlushType flush(void *u, OTF2_FileType f, OTF2_LocationRef l, void *c, bool last) { return OTF2_FLUSH; }

int main(int argc, char **argv) {
    chosen = argc < 4 ? "" : argv[1];
    const struct shape *shape = shapes;
    while (shape->name && !is(shape->name)) shape++;
    if (!shape->name) {
        fputs("usage: shapes SHAPE N DIR [RANKS]\nshapes:", stderr);
        for (shape = shapes; shape->name; shape++) fprintf(stderr, " %s", shape->name);
        fputs("\n", stderr);
        return 2;
    }
    n = atoll(argv[2]);
    if (argc > 4) ranks = atoll(argv[4]);
    if (is("alltoall") || is("master") || is("skew")) ranks = n;
    locations = is("threads") ? n : ranks;
    if (is("threads") || is("tasks")) ranks = 1;
    if (is("tick")) step = 0;
    if (is("regions")) user_regions = n;

    /* libotf2 clears a chunk of definitions for each location. */
    uint64_t definition_chunk = locations > 100 ? 1 << 18 : 4 << 20;
    OTF2_Archive *archive = OTF2_Archive_Open(argv[3], "traces", OTF2_FILEMODE_WRITE, 1 << 18, definition_chunk,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_FlushCallbacks callbacks = {flush, NULL};
    OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(archive)) return 1;
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    uint64_t *events = calloc(locations, sizeof *events), total = 0, end = START;
    FOR(i, locations) {
        writer = OTF2_Archive_GetEvtWriter(archive, i);
        write_location(shape, i);
        OTF2_EvtWriter_GetNumberOfEvents(writer, &events[i]);
        OTF2_Archive_CloseEvtWriter(archive, writer);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, i));
        total += events[i];
        if (now > end) end = now;
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    define_all(events, end);
    printf("%" PRIu64 "\n", total);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
