// The loops around a design's `tick`, which comes before this text.
//
// A tick reads inputs and registers in `now`. In `next` it leaves the outputs as they were before
// the clock's edge, and the registers as they are after it.

struct Machine {
    uint32_t *now, *next, *memory;
};

static void clock_edge(Machine *m) {
    uint32_t *before = m->now;
    tick(before, m->next, m->memory);
    m->now = m->next;
    m->next = before;
}

// Each cycle sets the inputs from one row of `given`, and fills one row of `seen`.
extern "C" void drive(Machine *m, int64_t n_cycles, int64_t n_inputs, const int64_t *inputs,
                      const uint32_t *given, int64_t n_outputs, const int64_t *outputs,
                      uint32_t *seen) {
    for (int64_t cycle = 0; cycle < n_cycles; cycle++) {
        for (int64_t j = 0; j < n_inputs; j++) m->now[inputs[j]] = *given++;
        clock_edge(m);
        for (int64_t j = 0; j < n_outputs; j++) *seen++ = m->now[outputs[j]];
    }
}

struct Streams {
    int64_t i_valid, i_ready, i_low, i_high, o_valid, o_ready, o_low, o_high;  // addresses
    uint64_t stalls;  // the chance, in 65,536, that either side waits in a cycle
    uint64_t random, is_offered, last_word;
    int64_t n_sent, n_received, is_over;
};

// Runs until the words are sent or, if `drains`, until `last_word` comes out. Returns the cycles
// taken, which are at most `n_cycles`. `answers` has room for a word a cycle.
extern "C" int64_t stream(Machine *m, Streams *s, int64_t n_cycles, const uint64_t *words,
                          int64_t n_words, int64_t drains, uint64_t *answers) {
    int64_t cycle = 0;
    for (; cycle < n_cycles && !s->is_over; cycle++) {
        s->random = s->random * 6364136223846793005u + 1442695040888963407u;
        const bool is_ready = (s->random >> 32 & 0xFFFF) >= s->stalls;
        s->is_offered |= s->n_sent < n_words && s->random >> 48 >= s->stalls;
        const uint64_t word = s->is_offered ? words[s->n_sent] : 0;
        m->now[s->i_high] = word >> 32;  // A narrow word has one address for both halves.
        m->now[s->i_low] = word;
        m->now[s->i_valid] = s->is_offered;
        m->now[s->o_ready] = is_ready;
        clock_edge(m);
        if (s->is_offered && m->now[s->i_ready]) {
            s->is_offered = 0;
            s->is_over = ++s->n_sent == n_words && !drains;
        }
        if (is_ready && m->now[s->o_valid]) {
            const uint64_t high = s->o_high == s->o_low ? 0 : m->now[s->o_high];
            const uint64_t answer = answers[s->n_received++] = high << 32 | m->now[s->o_low];
            s->is_over |= drains && answer == s->last_word;
        }
    }
    return cycle;
}
