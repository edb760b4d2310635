/* The texts of flame.js and flame.css, which the build turns into C. */
#pragma once

extern const char flame_script[], flame_style[];
