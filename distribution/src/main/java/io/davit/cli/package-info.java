/** The command line. Subcommand NAME is the class {@code NameCommand}. */
@NullMarked
package io.davit.cli;

import org.jspecify.annotations.NullMarked;
