// A Fish Arena bot that reads turns on standard input and answers on standard output.

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Cells are numbered 0 to 59 in reading order, in rows of 8 and 7.
enum { CELLS = 60, EDGE = -1, DIRECTIONS = 6, MAX_SEATS = 4, MAX_PENGUINS = 4 };
enum { MAX_ACTIONS = MAX_PENGUINS * CELLS };

// A placement has its cell as both source and target.
typedef struct {
    int source, target;
} Action;

typedef struct {
    int penguins[MAX_PENGUINS], placed, unplaced;
    int fish, floes;
    bool forfeited;
} Player;

typedef struct {
    const char *id;
    int seat, time_left_ms, bank_ms;
    int floes[CELLS]; // Fish on each cell, also under penguins. 0 is water.
    Player players[MAX_SEATS];
    int player_count;
    Action legal_actions[MAX_ACTIONS];
    int action_count;
} Turn;

static int row_of(int cell) { return 2 * cell / 15; }

// The distance from the left in half cells, of which every row spans 15.
static int x_of(int cell) { return 2 * cell % 15; }

// The next cell in a direction, clockwise from 0 for east, or EDGE.
static int step(int cell, int direction) {
    static const int down[] = {0, 1, 1, 0, -1, -1}, right[] = {2, 1, -1, -2, -1, 1};
    int row = row_of(cell) + down[direction], x = x_of(cell) + right[direction];
    return row >= 0 && row < 8 && x >= 0 && x < 15 ? (15 * row + x) / 2 : EDGE;
}

// How the bot plays. This is the function to edit: return a legal action within time_left_ms.
static Action choose(const Turn *turn) {
    Action best = turn->legal_actions[0];
    int best_worth = 0;
    for (int i = 0; i < turn->action_count; i++) {
        // Land on the richest floe. Among equals, take the one with the most fish around it.
        int cell = turn->legal_actions[i].target;
        int worth = 100 * turn->floes[cell];
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            int next = step(cell, direction);
            worth += next == EDGE ? 0 : turn->floes[next];
        }
        if (worth > best_worth) {
            best = turn->legal_actions[i];
            best_worth = worth;
        }
    }
    return best;
}

// Cuts the text before the first separator off `*rest` and returns it. At the end it gives "".
static char *cut(char **rest, const char *separators) {
    char *part = *rest;
    *rest += strcspn(part, separators);
    if (**rest) {
        *(*rest)++ = '\0';
    }
    return part;
}

// Reads "c3".
static int read_cell(const char *name) {
    int row = name[1] - '1';
    return (15 * row + 1) / 2 + name[0] - 'a';
}

// Reads "g5,c3:7:4:2", which is penguins:fish:floes:unplaced, with ":out" after a forfeit.
static Player read_player(char *text) {
    Player player = {0};
    for (char *cells = cut(&text, ":"); *cells && *cells != '-';) {
        player.penguins[player.placed++] = read_cell(cut(&cells, ","));
    }
    player.fish = atoi(cut(&text, ":"));
    player.floes = atoi(cut(&text, ":"));
    player.unplaced = atoi(cut(&text, ":"));
    player.forfeited = strcmp(text, "out") == 0;
    return player;
}

// Reads "ID SEAT TIME_LEFT_MS BANK_MS FLOES PLAYERS ACTION ACTION ...".
static Turn read_turn(char *text) {
    Turn turn = {.id = cut(&text, " ")};
    turn.seat = atoi(cut(&text, " "));
    turn.time_left_ms = atoi(cut(&text, " "));
    turn.bank_ms = atoi(cut(&text, " "));
    int cell = 0;
    for (const char *digit = cut(&text, " "); *digit; digit++) {
        if (*digit != '/') {
            turn.floes[cell++] = *digit - '0';
        }
    }
    for (char *players = cut(&text, " "); *players;) {
        turn.players[turn.player_count++] = read_player(cut(&players, "/"));
    }
    while (*text) {
        char *target = cut(&text, " ");
        int source = read_cell(cut(&target, "-"));
        Action action = {source, *target ? read_cell(target) : source};
        turn.legal_actions[turn.action_count++] = action;
    }
    return turn;
}

static void print_cell(char before, int cell) {
    printf("%c%c%d", before, 'a' + x_of(cell) / 2, row_of(cell) + 1);
}

int main(void) {
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\r\n")] = '\0';
        char *rest = line;
        const char *word = cut(&rest, " ");
        if (strcmp(word, "hello") == 0) {
            puts("ready");
        } else if (strcmp(word, "turn") == 0) {
            Turn turn = read_turn(rest);
            Action action = choose(&turn);
            printf("play %s", turn.id);
            print_cell(' ', action.source);
            if (action.target != action.source) {
                print_cell('-', action.target);
            }
            putchar('\n');
        }
        fflush(stdout); // Output to a pipe would otherwise wait in a buffer while the clock runs.
    }
    return 0;
}
