#include "arch/translate.h"

#include <string.h>

bool mnemonic_in(const char *mnemonic, const char *list)
{
    for (const char *word = list; *word; word = strchr(word, ' ') + 1) {
        size_t same = 0;
        while (mnemonic[same] && mnemonic[same] == word[same])
            same++;
        if (word[same] == '*' || (word[same] == ' ' && !mnemonic[same]))
            return true;
    }
    return false;
}

Operation operation_of(const OperationRow *table, const char *mnemonic)
{
    for (; table->mnemonics; table++)
        if (mnemonic_in(mnemonic, table->mnemonics))
            return table->operation;
    return OPERATION_OTHER;
}
