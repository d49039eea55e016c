/** A service that embeds Davit. {@link com.example.host.Tenants} makes the calls. */
@NullMarked
package com.example.host;

import org.jspecify.annotations.NullMarked;
